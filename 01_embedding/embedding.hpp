// An embedding is a table with one row of numbers for each token of a vocabulary. A model reads
// rows from it, and learns by adding to the rows that it read.
//
//   table  [vocabulary, width]
//   ids    [tokens], or any shape such as [batch, time]
//   out    the shape of `ids`, and then [width]; so is `rows`
#pragma once

#include "common/buffer.hpp"
#include "common/versions.hpp"

namespace pop {

using Lookup = void(Context&, Tensor out, Tensor table, Tensor ids);
using ScatterAdd = void(Context&, Tensor table, Tensor rows, Tensor ids, float scale);
const Versions<Lookup>& lookup_versions();
const Versions<ScatterAdd>& scatter_add_versions();

// [region contract]
// out[t] = table[ids[t]]
inline void lookup(Context& context, Tensor out, Tensor table, Tensor ids) {
  lookup_versions().run(context, out.matrix(), table, ids.flat());
}

// table[ids[t]] += scale * rows[t], for every t, however often an id repeats.
// With the gradient of `out` as `rows`, this is the backward pass of a lookup: scale 1 adds it to
// a table of gradients, and scale -lr on the embedding itself is a step of gradient descent.
inline void scatter_add(Context& context, Tensor table, Tensor rows, Tensor ids, float scale = 1) {
  scatter_add_versions().run(context, table, rows.matrix(), ids.flat(), scale);
}
// [endregion]

// A kernel has no way to refuse an id, so ids are checked on the host as they enter a tensor. Each
// of these throws an InputError that gives the position of the first id outside the vocabulary.
void check_ids(Tensor ids, int64_t vocabulary);
void copy_ids(Tensor to, const std::vector<int>& ids, int64_t vocabulary);
Buffer upload_ids(const Context& context, const std::vector<int>& ids, int64_t vocabulary);

}  // namespace pop
