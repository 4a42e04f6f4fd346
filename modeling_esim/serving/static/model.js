// Scores a pair with the files of `esim export`, as Predictor.scores does.
import { Tokenizer } from "@huggingface/tokenizers";
import { env, InferenceSession, Tensor } from "onnxruntime-web";

// A longer text is rejected before the tokenizer can block the page.
const MAX_CHARACTERS_PER_TOKEN = 40;
const SUPPLEMENTARY_IDEOGRAPH = /[\u{20000}-\u{2a6df}\u{2a700}-\u{2b81f}\u{2b920}-\u{2ceaf}\u{2f800}-\u{2fa1f}]/gu;

async function download(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url} returned status ${response.status}.`);
  return response;
}

const downloadJson = async (url) => (await download(url)).json();
const downloadBytes = async (url, options) => (await download(url, options)).arrayBuffer();

/** Returns the example pairs, and a function from a pair to `[label, score]` entries, the highest score first. */
export async function loadModel() {
  const wasm = document.querySelector("meta[name=onnxruntime-wasm]");
  const [examples, config, tokenizerJson, graph, wasmBinary] = await Promise.all([
    downloadJson("examples.json"),
    downloadJson("model/config.json"),
    downloadJson("model/tokenizer.json"),
    downloadBytes("model/model.onnx"),
    downloadBytes(wasm.content, { integrity: wasm.dataset.integrity }),
  ]);
  Object.assign(env.wasm, { wasmBinary, numThreads: 1 });
  const session = await InferenceSession.create(graph);
  const tokenize = createTokenizer(tokenizerJson);

  async function scorePair(premise, hypothesis) {
    const outputs = await session.run(encodePair(tokenize, premise, hypothesis, config.max_pair_length));
    const scores = new Map();
    activate([...outputs[session.outputNames[0]].data], config.problem_type).forEach((score, index) => {
      const label = config.id2label[index];
      scores.set(label, (scores.get(label) ?? 0) + score); // outputs may share a label
    });
    return [...scores].sort((first, second) => second[1] - first[1]);
  }

  return { examples, scorePair, isRegression: config.problem_type === "regression" };
}

/** Corrects two differences from Python's tokenizers: WordLevel's unknown token, and ideographs above U+FFFF. */
function createTokenizer(json) {
  const tokenizer = new Tokenizer(json, { unk_token: json.model.unk_token });
  const separateIdeographs = (text) =>
    json.normalizer?.handle_chinese_chars ? text.replace(SUPPLEMENTARY_IDEOGRAPH, " $& ") : text;
  return (premise, hypothesis) =>
    tokenizer.encode(separateIdeographs(premise), {
      text_pair: separateIdeographs(hypothesis),
      return_token_type_ids: true,
    });
}

function encodePair(tokenize, premise, hypothesis, maxLength) {
  for (const [name, text] of Object.entries({ premise, hypothesis })) {
    if (!/[\p{L}\p{N}\p{P}\p{S}]/u.test(text.replaceAll("\ufffd", ""))) throw new Error(`The ${name} is empty.`);
  }
  const makeLengthError = (size) => new Error(`The pair has ${size}, but the model takes at most ${maxLength} tokens.`);
  const characterCount = premise.length + hypothesis.length;
  if (characterCount > maxLength * MAX_CHARACTERS_PER_TOKEN) throw makeLengthError(`${characterCount} characters`);
  const encoding = tokenize(premise, hypothesis);
  if (encoding.ids.length > maxLength) throw makeLengthError(`${encoding.ids.length} tokens`);
  const makeTensor = (values) => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length]);
  return {
    input_ids: makeTensor(encoding.ids),
    token_type_ids: makeTensor(encoding.token_type_ids),
    attention_mask: makeTensor(encoding.attention_mask),
  };
}

function activate(logits, problemType) {
  if (problemType === "regression") return logits;
  if (problemType === "multi_label_classification" || logits.length === 1) {
    return logits.map((logit) => 1 / (1 + Math.exp(-logit)));
  }
  const maxLogit = Math.max(...logits);
  const weights = logits.map((logit) => Math.exp(logit - maxLogit));
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}
