// config.json, as the transformers library reads and writes it for GPT-2.
#pragma once

#include <string>

#include "03_training_loop/files/json.hpp"
#include "05_gpt_mini/config.hpp"

namespace pop {

Json config_to_json(const GptConfig& config);

// Throws an InputError that names any setting which changes the maths in a way that we lack.
GptConfig config_from_json(const Json& json);

// `ours`, with those keys of `stored` that are still true of the model once we have saved it.
Json with_inherited_keys(const Json& ours, const Json& stored);

// Our name for a tensor in model.safetensors; empty for one that is no parameter of its own.
std::string gpt_parameter_name(const std::string& stored);

}  // namespace pop
