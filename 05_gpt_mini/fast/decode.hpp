// Sampling one text is unlike training. Each weight is used once per token, so each matmul is a
// matrix times a vector, and the least time is that of reading the weights. In practice, launching
// many small kernels takes longer. These decoders need five steps per block of the model:
//
//   norm, matmul           → the new token's query, key and value, into the cache
//   attention
//   matmul, add            → the stream
//   norm, matmul, GELU
//   matmul, add            → the stream
#pragma once

#include "05_gpt_mini/fast/fused_gpt.hpp"

namespace pop::fast {

MakeDecoder decoder_fused, decoder_persistent, decoder_no_barriers, decoder_ahead, decoder_staged;

// A decoder that can start on a token which the host has not seen yet.
class ReadsAhead {
 public:
  virtual ~ReadsAhead() = default;
  virtual bool read_ahead(Tensor token) = 0;  // if it can. The text and its logits stay as they are
  virtual Tensor keep_ahead() = 0;            // adds that token to the text, and returns as feed()
};

// Makes such a decoder start on each token that is fetched. Any other is returned as it is.
std::unique_ptr<Decoder> ahead_of_host(std::unique_ptr<Decoder> decoder);

// All but the first need a cooperative launch, which not every GPU and driver offer.
bool has_cooperative_launch(const Context& context);

// A block of threads keeps a matmul's whole input in shared memory, a norm's in its registers, and
// a head in one warp.
constexpr int decode_threads = 768;
constexpr int most_decode_inputs = 10240;
constexpr int most_decode_width = 4 * decode_threads;
constexpr int most_decode_head_bytes = 32 * 16;

// How many packs of a row a lane asks for at once: in 16 bits, all of GPT-2 124M's.
constexpr int packs_of_width = 4, packs_of_inner = 12;

}  // namespace pop::fast
