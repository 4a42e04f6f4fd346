// Connects the form to the model. Labels and errors are written with textContent, so they are never parsed as HTML.
const form = document.querySelector("form");
const { premise, hypothesis, compare } = form.elements;
const [status, scoreRows, exampleList] = ["status", "scores", "examples"].map((id) => document.getElementById(id));

const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

function clearResult() {
  status.textContent = "";
  scoreRows.replaceChildren();
}

async function showResult(model) {
  clearResult();
  try {
    for (const [label, score] of await model.scorePair(premise.value, hypothesis.value)) {
      const row = scoreRows.insertRow();
      row.append(createElement("th", { textContent: label, scope: "row" }));
      if (!model.isRegression) row.insertCell().append(createElement("meter", { value: score }));
      row.insertCell().textContent = score.toFixed(4);
    }
  } catch (error) {
    status.textContent = error.message ?? error;
  }
}

try {
  // A dynamic import, so that a library that fails to load is reported on the page.
  const model = await (await import("./model.js")).loadModel();
  form.addEventListener("input", clearResult);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    showResult(model);
  });
  for (const pair of model.examples) {
    const button = createElement("button", { textContent: pair.join(" / ") });
    button.addEventListener("click", () => {
      [premise.value, hypothesis.value] = pair;
      showResult(model);
    });
    exampleList.append(button);
  }
  compare.disabled = false;
  clearResult();
} catch (error) {
  status.textContent = `The model failed to load: ${error.message ?? error}`;
}
