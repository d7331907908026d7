// A model's name and scores, from its record or from the result of its training.
import { badge, soft, table } from "../shell/dom.js";
import { pairs, text } from "../values.js";

const TYPES = { perceptron: "Perceptron", mlp: "Multilayer perceptron", lenet: "LeNet", tree: "Decision tree", knn: "Nearest neighbours", svm: "Support-vector machine" };

export const typeName = (type) => TYPES[type] ?? type;
export const trainedOn = (model) => model.dataset_name ?? model.dataset;
export const modelTitle = (model) => typeName(model.type) + (trainedOn(model) ? ` on ${trainedOn(model)}` : "");

// A share that is not quite all or nothing is never rounded to it.
const percent = (share) => `${[0, 1].includes(share) ? 100 * share : +Math.min(Math.max(100 * share, 0.01), 99.99).toFixed(2)}%`;
const figure = (number) => text(+number.toPrecision(4));
const optional = (write) => (number) => (number == null ? null : write(number));
const spread = (write, mean, deviation) => (mean == null ? null : write(mean) + (deviation == null ? "" : ` ± ${write(deviation)}`));
const [share, size] = [optional(percent), optional(figure)];
const interval = (model) => model.test_interval?.map(model.test_error ? figure : percent).join(" to ");

const FOLD_SCORES = {
  Accuracy: (folds) => spread(percent, folds.mean_accuracy, folds.std_accuracy),
  "Balanced accuracy": (folds) => share(folds.balanced_accuracy),
  "Log loss": (folds) => spread(figure, folds.mean_log_loss, folds.std_log_loss),
  RMSE: (folds) => spread(figure, folds.mean_rmse, folds.std_rmse),
};

// Each gives text, or nothing if the model has no such score.
export const SCORES = {
  "Test accuracy": (model) => share(model.test_accuracy),
  "Test RMSE": (model) => size(model.test_error?.rmse),
  "Its 95% interval": interval,
  "Test R²": (model) => size(model.test_error?.r2),
  "Training accuracy": (model) => share(model.train_accuracy),
  "Training RMSE": (model) => size(model.train_error?.rmse),
  "Always guessing the commonest class": (model) => share(model.baseline_accuracy),
  "RMSE of always guessing the mean": (model) => size(model.baseline_error?.rmse),
  "Balanced accuracy": (model) => share(model.balanced_accuracy),
  "Log loss": (model) => size(model.log_loss),
  "Cross-validated accuracy": (model) => FOLD_SCORES.Accuracy(model.cross_validation ?? {}),
  "Cross-validated RMSE": (model) => FOLD_SCORES.RMSE(model.cross_validation ?? {}),
};

const isTested = (model) => (model.test_accuracy ?? model.test_error) != null;

// Such as "96.5% of the test rows".
export function mainScore(model) {
  const [accuracy, error, rows] = isTested(model) ? [model.test_accuracy, model.test_error, "test"] : [model.train_accuracy, model.train_error, "training"];
  return error ? `an RMSE of ${figure(error.rmse)} on the ${rows} rows` : `${percent(accuracy)} of the ${rows} rows right`;
}

export function scoreSentences(model) {
  const doubt = isTested(model) ? (interval(model) ? ` (95% interval: ${interval(model)})` : "") : ", and was tested on no others";
  const guess = model.baseline_error ? `the mean gets ${figure(model.baseline_error.rmse)}` : model.baseline_accuracy != null && `the commonest class gets ${percent(model.baseline_accuracy)}`;
  return `The ${model.candidates ? "best candidate" : "model"} gets ${mainScore(model)}${doubt}.${guess ? ` Always guessing ${guess}.` : ""}`;
}

// The candidates of a `compare` job, each named by the settings in which it differs from others of its type.
export function candidateTable({ candidates, best }) {
  const differs = (own) => ([name, value]) => candidates.some(({ model, settings }) => model === own.model && text(settings[name]) !== text(value));
  const scores = Object.entries(FOLD_SCORES).filter(([, score]) => candidates.some((each) => score(each.cross_validation ?? {})));
  const line = (each, index) => [
    [[each.model, pairs(Object.fromEntries(Object.entries(each.settings).filter(differs(each))))].filter(Boolean).join(", "), index === best && [" ", badge("best", "good")]],
    ...scores.map(([, score], column) => score(each.cross_validation ?? {}) ?? ((column === 0 && each.error) || "–")),
  ];
  return [soft("Means over the folds, ± one standard deviation."), table(["Model", ...scores.map(([name]) => name)], candidates.map(line))];
}
