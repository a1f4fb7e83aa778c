# Markdown in, HTML out, by way of Redcarpet. The argument is devto or hatena.
require "cgi"
require "liquid"
require "redcarpet"

class Renderer < Redcarpet::Render::HTML
  # Neither service escapes the entities in alt text a second time.
  def image(source, _title, alt) = %(<img src="#{source}" alt="#{alt}">)
end

class Katex < Liquid::Block
  def render(context) = "<embed-katex>#{super.gsub(/<[^>]*>/, "")}</embed-katex>"
end

def markdown(text, **extensions)
  renderer = Renderer.new(hard_wrap: true)
  Redcarpet::Markdown.new(
    renderer, autolink: true, fenced_code_blocks: true, footnotes: true, strikethrough: true, tables: true,
    **extensions
  ).render(text)
end

# dev.to's order of work: guard code from Liquid, Markdown, a sanitizer that decodes entities, Liquid,
# and Markdown once more.
def devto(text)
  options = { no_intra_emphasis: true, lax_spacing: true }
  guarded = text.gsub(/\s*(~~~|```).*?\1|(``?).+?\2/m) do |code|
    edge = Regexp.last_match(1) ? "\n" : ""
    ["", "{% raw %}", code.gsub("{% endraw %}", "\uE000"), "{% endraw %}", ""].join(edge)
  end
  decoded = markdown(guarded, **options).gsub(/&#(\d+);/) { CGI.escapeHTML(Regexp.last_match(1).to_i.chr("UTF-8")) }
  Liquid::Template.register_tag("katex", Katex)
  markdown(Liquid::Template.parse(decoded).render!, **options).gsub("\uE000", "{% endraw %}")
end

source = $stdin.binmode.read.force_encoding("UTF-8")
$stdout.binmode.write(ARGV[0] == "devto" ? devto(source) : markdown(source, superscript: true))
