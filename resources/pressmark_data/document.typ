// The layout of every PDF. All text arrives as JSON strings, which Typst never reads as markup.
// `pressmark.collection.output.pdf` defines the data and computes the column widths.
#let data = json(bytes(sys.inputs.data))

#set document(title: data.title)
#set page(paper: "a4", flipped: data.is_landscape, margin: data.margin * 1pt, numbering: "1")
#set text(size: data.font_size * 1pt, hyphenate: false)
#counter(page).update(data.first_page_number)

// An empty box lets a long word break, and leaves no character in copied text.
#show "\u{200b}": box()

// Text that begins in a right-to-left script takes its direction from it.
#let right-to-left = regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}\\p{Syriac}\\p{Thaana}\\p{Nko}]")
#let isolate(value) = if right-to-left in value { "\u{2067}" + value + "\u{2069}" } else { value }

#let format-run(run) = {
  let styles = (
    italic: emph, bold: strong, underline: underline, superscript: super, subscript: sub, small_caps: smallcaps,
  )
  run.properties.fold([#run.text], (content, name) => styles.at(name)(content))
}

#let format-paragraph(item) = block(
  breakable: item.is_long,
  par(hanging-indent: item.indent * 1pt, item.runs.map(format-run).join()),
)

#let format-table(item) = table(
  columns: item.widths.map(width => width * 1pt),
  align: item.is_numeric.map(is-numeric => if is-numeric { right } else { left }),
  inset: data.cell_padding * 1pt,
  stroke: 0.4pt + gray,
  table.header(..item.headings.map(strong)),
  ..item.rows.flatten().map(cell => table.cell(breakable: item.is_long, isolate(cell))),
)

#let format-chart(item) = grid(
  columns: (30%, 1fr),
  gutter: 4pt,
  align: (right + horizon, left + horizon),
  ..item.bars.map(((label, fraction, value)) => (
    isolate(label),
    stack(dir: ltr, spacing: 4pt, rect(width: 85% * fraction, height: 11pt, fill: rgb("#3b76af")), value),
  )).flatten(),
)

#let formatters = (
  Heading: item => heading(level: item.level, item.text),
  Paragraph: format-paragraph,
  Grid: format-table,
  Chart: format-chart,
)

#for item in data.blocks {
  formatters.at(item.type)(item)
}
