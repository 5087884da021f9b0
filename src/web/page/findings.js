
// ---- What `perfsym doctor` would say of the chosen samples; or the regressions of a comparison

function card(figure, title, ...texts) {
  return element("div", { class: "finding" }, element("b", {}, figure), element("div", {}, element("code", {}, title),
    ...texts.map((text, index) => text ? element("p", { class: index ? "faint" : "" }, text) : null)));
}

// The findings that some chosen samples have, as cards, the commonest first.
function cardsFor(findings, isOf, wordsOf) {
  const { paths, all } = model(), byTraits = new Map();
  for (const { traits, cost } of paths) byTraits.set(traits, (byTraits.get(traits) || 0) + samplesOf(cost));
  const samplesWith = finding => [...byTraits].reduce((sum, [traits, samples]) => sum + (isOf(traits, finding) ? samples : 0), 0);
  return findings.map(finding => [samplesWith(finding), finding]).filter(([samples]) => samples).sort((a, b) => b[0] - a[0])
    .map(([samples, finding]) => card(percent(samples, samplesOf(all)), ...wordsOf(finding)));
}

function doctorsCards() {
  const { images, stops, interpreters, registers, waits } = profile.doctor;
  return [
    ["Images, by the samples that they leave unnamed or cut", cardsFor(images.filter(image => image.problem),
      (traits, { dso }) => traits.unnamed === dso || traits.cut === dso, image => [image.dso, image.problem, image.cure])],
    ["Stacks, by why they end", cardsFor(stops, (traits, { stop }) => traits.stop === stop, stop => [stop.stop, `These stacks ${stop.meaning}.`, stop.cure]), true],
    ["Of the whole recording", [
      ...interpreters.map(({ language, cure }) => card("", language, `Stacks show the interpreter, and not the ${language} functions that it runs.`, cure)),
      ...Object.entries({ registers, waits }).filter(([, { problem }]) => problem).map(([title, { problem, cure }]) => card("", title, problem, cure))]],
  ];
}

function regressionCards() {
  return [["Regressions, of all samples", profile.regressions.map(({ fn, amount: growth, paths }) => {
    const node = card(signed({ amount: growth }), shortName(functions[fn]),
      ...paths.map(([growth, ...callers]) => `${signed({ amount: growth })} through ${callers.map(caller => shortName(functions[caller])).join(" ‹ ")}`));
    node.onclick = () => go({ fn });
    return node;
  })]];
}

const drawFindings = memo(model => {
  const groups = [...comparison ? regressionCards() : doctorsCards(), ["Warnings", profile.warnings.map(text => card("", "warning", text))]];
  $("findings").replaceChildren(...groups.flatMap(([title, cards]) => cards.length ? section(title, ...cards) : []));
  if (!$("findings").children.length) $("findings").append(faint("There are none."));
  $("finding-count").textContent = groups.reduce((sum, [, cards, isRoutine]) => sum + (isRoutine ? 0 : cards.length), 0) || "";
});
