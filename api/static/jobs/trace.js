// A perceptron trace's result in words.
import { counted } from "../shell/dom.js";
import { shortest } from "../params/schema.js";
import { text } from "../values.js";

const MOST_TERMS = 12;
const BOUNDARIES = [null, "point", "line", "plane"];

// 1/2 stays a fraction, and 1234567/10 becomes 123456.7.
const signed = (number) => (shortest(number).length < number.length ? shortest(number) : number).replace("-", "−");
const negated = (number) => (number === "0" ? number : number[0] === "-" ? number.slice(1) : `-${number}`);

// Such as 2·x1 − (1/2)·x2.
function weightedSum(weights, features) {
  const term = (weight, index) => {
    const size = signed(weight.replace("-", ""));
    const factor = size === "1" ? "" : size.includes("/") ? `(${size})·` : `${size}·`;
    return weight === "0" ? [] : `${weight[0] === "-" ? " − " : " + "}${factor}${features[index]}`;
  };
  const terms = weights.flatMap(term);
  return terms.length > MOST_TERMS ? "w·x" : terms.join("").replace(/^ \+ /, "").replace(/^ − /, "−") || "0";
}

// The bias keeps its own sign, in brackets, so that it can be told from the convention's.
function score(weights, bias, { features, conventions }) {
  const term = bias === null ? "" : ` ${conventions.bias === "added" ? "+" : "−"} ${bias[0] === "-" ? `(${signed(bias)})` : signed(bias)}`;
  return weightedSum(weights, features) + term;
}

function ending({ converged, cycle, updates, passes }) {
  const effort = `${counted(updates, "update")} in ${counted(passes, "pass", "passes")}`;
  if (converged) return `After ${effort}, every row is right.`;
  return cycle ? `After ${effort} the weights repeat, so the rule would go on for ever.` : `The rule stopped after ${effort}, with rows still wrong.`;
}

export function traceSentences(result) {
  const { weights, bias, features, classes, conventions } = result;
  const isPerClass = conventions.vectors === "per_class";
  const convention = bias === null ? "There is no bias." : isPerClass ? `Each bias is ${conventions.bias}.` : `The bias, ${signed(bias)}, is ${conventions.bias}.`;
  if (isPerClass) {
    const scores = classes.slice(0, MOST_TERMS).map((label, index) => `${score(weights[index], bias?.[index] ?? null, result)} for class ${text(label)}`);
    return `${ending(result)} The final scores are ${scores.join("; ")}${classes.length > MOST_TERMS ? "; and so on" : ""}. ${convention} The highest score wins.`;
  }
  const boundary = BOUNDARIES[features.length] ?? "hyperplane";
  if (weights.every((weight) => weight === "0")) {
    return `${ending(result)} Every final weight is 0, so there is no ${boundary}: all inputs score ${score(weights, bias, result)}. ${convention}`;
  }
  const threshold = signed(bias === null ? "0" : conventions.bias === "added" ? negated(bias) : bias);
  const fires = `${weightedSum(weights, features)} ${conventions.on_zero === "fires" ? "≥" : ">"} ${threshold}`;
  return `${ending(result)} The final ${boundary} is ${score(weights, bias, result)} = 0. ${convention} So the unit fires when ${fires}.`;
}
