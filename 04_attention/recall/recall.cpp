#include "04_attention/recall/recall.hpp"

#include <algorithm>

#include "02_lstm_cell/linear.hpp"
#include "03_training_loop/sampler/decoder.hpp"

namespace pop {
namespace {

int likeliest(const float* logits) {
  return static_cast<int>(std::max_element(logits, logits + RecallTask::vocabulary) - logits);
}

}  // namespace

void RecallTask::read(int* ids, int* targets, int64_t index) const {
  const Random random = random_.stream(index);
  for (int t = 0; t < letters_; ++t) {
    const int mirror = 2 * letters_ - 1 - t;
    ids[t] = targets[mirror] = static_cast<int>(random.below(t, alphabet));
    ids[mirror] = question;
    targets[t] = masked;
  }
}

std::vector<double> recall_by_answer(Context& context, Model& model, const RecallTask& task,
                                     int64_t batch) {
  const Head head = model.head();
  const int64_t length = task.length(), scores = head.weight.size(0);
  const Buffer ids(context, "ids", {batch, length}, Type::i32);
  const Buffer logits(context, "logits", {batch, length, scores}, context.type());
  const Pass pass{context, ids};

  std::vector<double> recall(task.letters());
  for (int64_t first = 0; first < task.sequences(); first += batch) {
    const Batch sequences = read_batch(task, task.vocabulary, first, batch, task.sequences());
    copy(ids, view(sequences.ids));
    linear(context, logits, model.forward(pass), head.weight.transposed(), head.bias);
    const std::vector<float> all = download(logits);
    for (int64_t t = 0; t < batch * length; ++t) {
      if (likeliest(&all[t * scores]) == sequences.targets[t]) {
        recall[t % length - task.letters()] += 1.0 / task.sequences();
      }
    }
  }
  return recall;
}

std::string recite(Context& context, Model& model, const std::vector<int>& letters) {
  const std::unique_ptr<Decoder> decoder = model.decoder(context);
  decoder->feed(letters);
  std::string answers;
  while (answers.size() < letters.size()) {
    answers += RecallTask::spell(likeliest(download(decoder->feed({RecallTask::question})).data()));
  }
  return answers;
}

}  // namespace pop
