// Instruction tuning is ordinary training on conversations, laid out by the chat template, with
// every target masked but those of the answers.
#pragma once

#include "llm/data/dataset.hpp"

namespace pop {

// A sequence is one conversation. It is as long as the longest, up to `request.length`. Without a
// validation split, the last tenth of the conversations is held out.
Dataset conversation_dataset(Corpus& corpus, const Tokenizer& tokenizer,
                             const DataRequest& request);

}  // namespace pop
