// A checkpoint knows the maths that it was trained with.
#include "llm/checkpoint/probe.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <numeric>

#include "05_gpt_mini/gpt.hpp"
#include "llm/commands/stored_model.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Row = std::vector<double>;
using Rows = std::vector<Row>;

// GPT-2 once more, in doubles and with none of the course's operations.
struct Formula {
  ProbeTrial trial;
  double (*activation)(double) = [](double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  };
  double epsilon = 1e-5;
  size_t window = SIZE_MAX;
  static constexpr size_t width = probe_width, head = probe_width / probe_heads;

  std::vector<float> weights(const std::string& name, size_t count) const {
    return probe_weights(name, count, trial.scale);
  }

  Rows linear(const std::string& name, const Rows& in, size_t outputs) const {
    const auto w = weights(name + ".weight", in[0].size() * outputs);
    const auto b = weights(name + ".bias", outputs);
    Rows out(in.size(), Row(b.begin(), b.end()));
    for (size_t t = 0; t < in.size(); ++t) {
      for (size_t i = 0; i < w.size(); ++i) out[t][i % outputs] += in[t][i / outputs] * w[i];
    }
    return out;
  }

  Rows norm(const std::string& name, Rows rows) const {
    const auto w = weights(name + ".weight", width), b = weights(name + ".bias", width);
    for (Row& x : rows) {
      const double mean = std::accumulate(x.begin(), x.end(), 0.0) / width;
      for (double& value : x) value -= mean;
      const double variance = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / width;
      for (size_t i = 0; i < width; ++i) x[i] = x[i] / std::sqrt(variance + epsilon) * w[i] + b[i];
    }
    return rows;
  }

  Rows attend(const Rows& qkv) const {
    Rows out(qkv.size(), Row(width));
    for (size_t t = 0; t < qkv.size(); ++t) {
      for (size_t h = 0; h < width; h += head) {
        const double* query = &qkv[t][h];
        double total = 0;
        for (size_t s = t - std::min(t, window - 1); s <= t; ++s) {
          const double score = std::inner_product(query, query + head, &qkv[s][width + h], 0.0);
          const double share = std::exp(score / std::sqrt(head));
          for (size_t i = h; i < h + head; ++i) out[t][i] += share * qkv[s][2 * width + i];
          total += share;
        }
        for (size_t i = h; i < h + head; ++i) out[t][i] /= total;
      }
    }
    return out;
  }

  std::vector<float> last_logits() const {
    const auto tokens = weights("wte.weight", probe_vocabulary * width);
    const auto positions = weights("wpe.weight", trial.length * width);
    const std::vector<int> ids = probe_ids(trial.length);
    Rows x(ids.size(), Row(width));
    const auto add = [&](const Rows& branch) {
      for (size_t i = 0; i < positions.size(); ++i)
        x[i / width][i % width] += branch[i / width][i % width];
    };
    for (size_t i = 0; i < positions.size(); ++i) {
      x[i / width][i % width] = double{positions[i]} + tokens[ids[i / width] * width + i % width];
    }
    for (int64_t layer = 0; layer < trial.layers; ++layer) {
      const std::string h = concat("h.", layer, '.');
      const Rows qkv = linear(h + "attn.c_attn", norm(h + "ln_1", x), 3 * width);
      add(linear(h + "attn.c_proj", attend(qkv), width));
      Rows hidden = linear(h + "mlp.c_fc", norm(h + "ln_2", x), 4 * width);
      for (Row& row : hidden) std::transform(row.begin(), row.end(), row.begin(), activation);
      add(linear(h + "mlp.c_proj", hidden, width));
    }
    const Row last = norm("ln_f", x).back();
    std::vector<float> logits;
    for (int64_t id = 0; id < probe_vocabulary; ++id) {
      logits.push_back(std::inner_product(last.begin(), last.end(), &tokens[id * width], 0.0));
    }
    return logits;
  }
};

bool looks_edited(const std::function<void(Formula&)>& change) {
  Architecture changed = gpt2_architecture();
  changed.stock_probe.clear();
  for (const ProbeTrial& trial : probe_trials) {
    Formula formula{trial};
    change(formula);
    changed.stock_probe.push_back(formula.last_logits());
  }
  return Maths(changed, Context()).edited();
}

// Stands for an edit of gpt.cpp that leaves nothing as it was: the LSTM under GPT-2's name. It has
// other maths and other parameters.
Architecture rebuilt_gpt() {
  Architecture edited = gpt2_architecture();
  edited.make_model = [](Context& context, const JsonField& config, const std::string&) {
    const ModelSizes sizes{1, 0, config["n_embd"].integer(1, 99)};
    const Architecture lstm = lstm_architecture();
    return lstm.make_model(context, lstm.new_config(sizes, config["vocab_size"].integer(1, 999)),
                           "");
  };
  return edited;
}

// Stands for an edit that keeps the parameters: attention has one head, whatever the config says.
Architecture one_headed_gpt() {
  Architecture edited = gpt2_architecture();
  edited.make_model = [](Context& context, const JsonField& config, const std::string&) {
    const auto stock = gpt2_architecture().make_model(context, config, "none");
    GptConfig sizes = static_cast<Gpt&>(*stock).config;
    sizes.heads = 1;
    return std::unique_ptr<Model>(textbook_gpt(sizes));
  };
  return edited;
}

struct Editor : Workshop {
  Editor() {
    program = "05_gpt_mini";
    std::filesystem::copy(source_path("llm/tests/fixtures/gpt-v1"), *this / "old");
  }

  Words train(const std::string& out) const {
    return split("train --steps 4 --layers 1 --width 8 --heads 2 --context 8 --tokenizer char",
                 ' ') +
           Words{"--data", *this / "text.txt", "--out", *this / out};
  }

  // Runs a command in this process, as a build with that architecture would.
  Finished in_build(const Architecture& architecture, const Words& command) const {
    const Toolkit kit{architecture, byte_pair_pipeline()};
    Program edited("edited", "");
    add_train_command(edited, kit);
    add_eval_command(edited, kit);
    add_sample_command(edited, kit);
    Words words = Words{"edited"} + command + Words{"--device", "cpu"};
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);

    const int ours = dup(STDERR_FILENO), log = open(write("log", "").c_str(), O_WRONLY);
    dup2(log, STDERR_FILENO);
    const int status = edited.run(words.size(), argv.data());
    dup2(ours, STDERR_FILENO);
    for (const int descriptor : {ours, log}) close(descriptor);
    return {status, "", file_bytes(*this / "log")};
  }

  void expect(const Architecture& build, const Words& command, int status,
              const char* words) const {
    const Finished finished = in_build(build, command);
    CHECK_MESSAGE(finished.status == status, finished.err);
    CHECK_MESSAGE(contains(finished.err, words), finished.err);
  }

  void check_marked(const std::string& model) const {
    const JsonField config = read_json(*this / model + "/config.json");
    CHECK(config["model_type"].text() == "gpt2-edited");
    CHECK(config["activation_function"].text() == "edited");
    CHECK_FALSE(config["architectures"]);
  }
};

}  // namespace

TEST_CASE("GPT-2's recorded probe is what its formula gives") {
  const Probe recorded = gpt2_architecture().stock_probe;
  for (size_t i = 0; i < std::size(probe_trials); ++i) {
    CHECK_CLOSE(recorded.at(i), Formula{probe_trials[i]}.last_logits(), 1e-6);
  }
}

DEVICE_TEST("this build's models give the recorded probes, with room to spare") {
  const Context context(settings(Kernels::plain));
  for (const Architecture& architecture : {lstm_architecture(), gpt2_architecture()}) {
    const Maths maths(architecture, context);
    CHECK_FALSE(maths.edited());
    for (size_t i = 0; i < maths.probe().size(); ++i) {
      CHECK_CLOSE(maths.probe()[i], architecture.stock_probe.at(i), 1e-5);
    }
  }
}

TEST_CASE("the probe notices small edits") {
  CHECK_FALSE(looks_edited([](Formula&) {}));
  CHECK(
      looks_edited([](Formula& f) { f.activation = [](double x) { return x > 0 ? x * x : 0; }; }));
  CHECK(looks_edited(
      [](Formula& f) { f.activation = [](double x) { return x / 2 * std::erfc(-x / M_SQRT2); }; }));
  CHECK(looks_edited([](Formula& f) { f.epsilon = 1e-6; }));
  CHECK(looks_edited([](Formula& f) { f.window = 256; }));
}

TEST_CASE("an edited model saves, resumes and samples, and no other build takes it") {
  for (const bool same_parameters : {true, false}) {
    const Editor shop;
    const Architecture build = same_parameters ? one_headed_gpt() : rebuilt_gpt();
    const Architecture other = same_parameters ? rebuilt_gpt() : one_headed_gpt();
    shop.expect(build, shop.train("whole"), 0, "");
    shop.expect(build, shop.train("a") + Words{"--stop-after", "2"}, 0, "");
    shop.expect(build, {"train", "--resume", shop / "a"}, 0, "");
    CHECK(shop.checkpoint("a", 4) == shop.checkpoint("whole", 4));
    shop.expect(build, {"sample", "--model", shop / "a", "--tokens", "3"}, 0, "");
    shop.check_marked("a");

    for (const char* command : {"sample", "eval", "train"}) {
      shop.refuse({command, "--model", "a"}, "was trained with an edited model");
    }
    shop.expect(other, {"train", "--resume", shop / "a"}, 2, "with another edit");
  }
}

TEST_CASE("an edited build refuses a stock checkpoint, but loads one that has no probe") {
  const Editor shop;
  const Architecture build = one_headed_gpt();
  shop.succeed(shop.train("stock"));
  CHECK(read_json(shop / "stock/config.json")["model_type"].text() == "gpt2");
  shop.expect(build, {"sample", "--model", shop / "stock"}, 2,
              "before this build's model was edited");

  const char* notice = "were trained without the edit";
  CHECK_FALSE(contains(shop.succeed({"sample", "--model", "old"}).err, notice));
  shop.expect(build, {"sample", "--model", shop / "old", "--tokens", "3"}, 0, notice);
  shop.expect(build, {"train", "--model", shop / "old", "--steps", "2", "--out", shop / "new"}, 0,
              notice);
  shop.check_marked("new");
  shop.expect(rebuilt_gpt(), {"sample", "--model", shop / "old"}, 2, "has changed the parameters");

  const std::string before = shop.checkpoint("old", 50);  // whose config says that it is GPT-2
  shop.expect(build, {"train", "--resume", shop / "old"}, 2, "start a new run from its weights");
  CHECK(shop.checkpoint("old", 50) == before);
}
