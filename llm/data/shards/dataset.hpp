// Training on shards: files of tokens, made once by `prepare` or by llm.c's scripts, and mapped
// into memory, so that a data set may be far larger than the machine's memory.
#pragma once

#include "llm/data/dataset.hpp"

namespace pop {

// Whether the path is a .bin file or a folder with some. A folder from `prepare` also holds its
// tokenizer, which has_bpe() finds and which should be preferred to GPT-2's own.
bool is_shards(const std::string& path);

Paths shard_paths(const std::string& path);

// Whether some of them are nanoGPT's bare ids, which do not say whose tokenizer made them.
bool has_bare_shards(const std::string& path);

// A shard belongs to the split that its name or its folder spells, and otherwise to training. With
// none for validation, the end of the data is held out. Training reads every sequence once in each
// pass, in an order shuffled anew for each. Throws an InputError if the shards' own tokenizer is
// another. `version` is that of DataOptions.
Dataset shard_dataset(const std::string& path, const Tokenizer& tokenizer,
                      const DataRequest& request, int version = DataOptions().version);

}  // namespace pop
