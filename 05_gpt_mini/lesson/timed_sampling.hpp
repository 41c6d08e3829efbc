// A model's decoders write one text each. A token is drawn, fetched by the host and fed back, as
// when sampling.
#pragma once

#include "03_training_loop/sampler/decoder.hpp"
#include "03_training_loop/sampler/draw_token.hpp"
#include "common/support/cli/ladder.hpp"
#include "common/support/cli/steps.hpp"

namespace pop {

struct SamplingJob {
  std::string title;
  int tokens;
  std::vector<float> expected;  // logits_after_a_prompt() of the plain model in fp32
  double tolerance;
};

inline std::vector<float> logits_after_a_prompt(Decoder& decoder) {
  for (const int id : {464, 3139, 286}) decoder.feed({id});
  return download(decoder.feed({4881}));
}

template <class Model>
Work reading_the_weights(const Context& context, const Model& model, int tokens) {
  return {1.0 * tokens * model.parameters.count() * size_of(context.type())};
}

template <class Make, class Model>
void time_decoders(Lesson& lesson, Context& context, const Versions<Make>& versions, Path path,
                   const Model& model, const SamplingJob& job) {
  const Buffer token(context, "a token", {1}, Type::i32);
  const Work work = reading_the_weights(context, model, job.tokens);

  std::vector<double> errors;
  std::vector<Lesson::Contestant> rungs;
  for (const Version<Make>& version : versions.rows) {
    if (version.path != path || !version.takes(context, model)) continue;
    const auto write_a_text = [&](Context&, Clock& clock) {
      const auto decoder = version.code(context, model);
      errors.push_back(compare(logits_after_a_prompt(*decoder), job.expected).error);
      clock.time(work, [&] {
        decoder->reset();
        for (int i = 0, id = 0; i < job.tokens; ++i) {
          draw_token(context, token, decoder->feed({id}), {}, Random(i));
          id = decoder->fetch(token);
        }
      });
    };
    rungs.push_back({version.name, &context, write_a_text});
  }

  const Timing best = lesson.contest(job.title, rungs).back().alone;
  const double per_second = 1e3 * job.tokens / best.milliseconds;
  lesson.say("  ", with_commas(per_second),
             " tokens/s. The limit is that of reading the weights once for each token.");
  lesson.record("sampling/tokens_per_second", per_second);
  lesson.record("sampling/share_of_limit", share_of_limit(context, work, best));
  for (size_t i = 0; i < rungs.size(); ++i) {
    lesson.check_error(rungs[i].name + ": the logits are the plain fp32 model's", errors[i],
                       job.tolerance);
  }
}

}  // namespace pop
