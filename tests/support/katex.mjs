// Reads a JSON list of formulas, and prints each one's MathML or error.
import { json } from "node:stream/consumers";
import katex from "katex";

const typeset = (tex) => {
  try {
    const page = katex.renderToString(tex, { output: "mathml", displayMode: true, strict: "error" });
    return { mathml: page.replace(/<annotation.*<\/annotation>/s, "") };
  } catch (error) {
    return { error: `${tex}: ${error.message}` };
  }
};

console.log(JSON.stringify((await json(process.stdin)).map(typeset)));
