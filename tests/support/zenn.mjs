// Zenn's own renderer: Markdown in, HTML out.
import { text } from "node:stream/consumers";
import markdownToHtml from "zenn-markdown-html";

console.log(await markdownToHtml(await text(process.stdin)));
