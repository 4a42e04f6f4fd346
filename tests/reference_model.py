"""The paper's equations without optimizations: one pair, one token or node, and one gate at a time."""

import torch


def run_lstm(inputs, weight_ih, weight_hh, bias):
    h = c = torch.zeros(weight_hh.shape[1], dtype=bias.dtype)
    states = []
    for x in inputs:
        i, f, u, o = (weight_ih @ x + weight_hh @ h + bias).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * u.tanh()
        h = o.sigmoid() * c.tanh()
        states.append(h)
    return torch.stack(states)


def run_bilstm(inputs, weights, name):
    if f"{name}.weight" in weights:  # the feed-forward ablation
        return apply_linear(inputs, weights, name).relu()
    forward, backward = ([weights[f"{name}.{part}"][d] for part in ("weight_ih", "weight_hh", "bias")] for d in (0, 1))
    return torch.cat([run_lstm(inputs, *forward), run_lstm(inputs.flip(0), *backward).flip(0)], dim=1)


def run_tree_lstm(inputs, heights, weights, name):
    """`inputs` has the nodes from left to right. Returns their states, the root's index and the root's cell."""
    w_i, w_o, w_u, w_f = weights[f"{name}.weight_ih"].chunk(4)
    b_i, b_o, b_u, b_f = weights[f"{name}.bias"].chunk(4)
    u_i, u_o, u_u, u_left, u_right = weights[f"{name}.weight_hh"].chunk(5)
    if heights:
        split = heights.index(max(heights))
        root = 2 * split + 1
        left, left_root, c_left = run_tree_lstm(inputs[:root], heights[:split], weights, name)
        right, right_root, c_right = run_tree_lstm(inputs[root + 1 :], heights[split + 1 :], weights, name)
        children = torch.cat([left[left_root], right[right_root]])
    else:
        root, left, right, c_left, c_right, children = 0, [], [], 0, 0, torch.zeros_like(u_i[0])
    x = inputs[root]
    i, o = (w_i @ x + u_i @ children + b_i).sigmoid(), (w_o @ x + u_o @ children + b_o).sigmoid()
    f_left, f_right = ((w_f @ x + u @ children + b_f).sigmoid() for u in (u_left, u_right))
    c = f_left * c_left + f_right * c_right + i * (w_u @ x + u_u @ children + b_u).tanh()
    return [*left, o * c.tanh(), *right], root, c


def apply_linear(x, weights, name):
    return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]


def run_esim(weights, config, pair, trees=(None, None)):
    """Takes the parameters by name, each sentence's ids including [CLS] and [SEP], and each tree's heights."""
    encoded = []
    for ids, heights, name in zip(
        pair, trees, ("lstm", "lstm" if config.share_encoder else "hypothesis_lstm"), strict=True
    ):
        embeddings, name = weights["esim.embeddings.weight"][ids], f"esim.encoder.{name}"
        if heights is None:
            encoded.append(run_bilstm(embeddings, weights, name))
        else:
            nodes = [
                node for embedding in embeddings[1:-1] for node in (embedding, weights[f"{name}.inner_node_embedding"])
            ][:-1]
            encoded.append(torch.stack(run_tree_lstm(nodes, heights, weights, name)[0]))
    a, b = encoded
    e = a @ b.T
    embeddings = [weights["esim.embeddings.weight"][ids] for ids in pair]
    if config.word_shortcut:
        cosines = torch.cosine_similarity(embeddings[0][:, None], embeddings[1], dim=2)
        e = e + 5 * weights["esim.alignment.scores.weight"] * cosines
    attentions = e.softmax(1) * config.premise_attention, e.softmax(0).T * config.hypothesis_attention
    composed, roots, pooled = [], [], []
    for side, (x, aligned, heights) in enumerate(
        zip((a, b), (attentions[0] @ b, attentions[1] @ a), trees, strict=True)
    ):
        m = torch.cat([x, aligned, x - aligned, x * aligned] if config.difference_and_product else [x, aligned], dim=1)
        projected = apply_linear(m, weights, "esim.projection")
        if config.word_shortcut:
            embedding, aligned_embedding = embeddings[side], attentions[side] @ embeddings[1 - side]
            features = torch.cat([embedding, aligned_embedding, embedding * aligned_embedding], dim=1)
            projected = projected + apply_linear(features, weights, "esim.shortcut")
        projected = projected.relu()
        if heights is None:
            v = run_bilstm(projected, weights, "esim.composer")
        else:
            states, root, _ = run_tree_lstm(projected, heights, weights, "esim.composer")
            v = torch.stack(states)
            roots.append(v[root])
        composed.append(v)
        pooled += [v.mean(0), v.max(0).values] if config.pooling == "mean_max" else [v.sum(0)]
    pooled = torch.cat([*roots, *pooled])
    logits = apply_linear(apply_linear(pooled, weights, "classifier.dense").tanh(), weights, "classifier.out_proj")
    return {"logits": logits, "pooled": pooled, "composed": composed, "attentions": attentions}
