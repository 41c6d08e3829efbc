// A user's own files, from the command line to the result.
#include <unistd.h>

#include "common/support/json.hpp"
#include "common/support/testing/testing.hpp"
#include "common/support/utf8.hpp"

using namespace pop;
using namespace pop::testing;
using namespace std::string_literals;

namespace {

using Words = std::vector<std::string>;

Finished run(const TemporaryFolder& folder, Words words) {
  words.insert(words.end(), {"--json", "--device", "cpu", "--threads", "1"});
  return run_program("05_gpt_mini", words, folder.path());
}

Finished train(const TemporaryFolder& folder, const std::string& data, const char* steps = "2") {
  return run(folder, {"train",       "--data",   data,       "--out",     data + ".model",
                      "--tokenizer", "char",     "--layers", "1",         "--width",
                      "16",          "--heads",  "2",        "--context", "24",
                      "--batch",     "4",        "--steps",  steps,       "--lr",
                      "0.01",        "--report", "run.html"});
}

std::string repeated(const std::string& line) {
  std::string text;
  for (int i = 0; i < 40; ++i) text += line;
  return text;
}

}  // namespace

TEST_CASE("a text trains the same model however an editor saved it") {
  const TemporaryFolder folder;
  const auto weights_from = [&](const std::string& name, const std::string& bytes) {
    folder.write(name, bytes);
    const Finished finished = train(folder, name);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return file_bytes(folder / (name + ".model/model.safetensors"));
  };
  const std::string clean = weights_from("clean", repeated("a é😁\n"));
  CHECK(read_json(folder / "clean.model/config.json")["eos_token_id"].integer(0, 50256) < 6);
  CHECK(weights_from("windows", "\xef\xbb\xbf" + repeated("a é😁\r\n")) == clean);
  CHECK(weights_from("returns", repeated("a é😁\r")) == clean);
  CHECK(weights_from("wide", "\xff\xfe" + repeated("a\0 \0\xe9\0\x3d\xd8\x01\xde\n\0"s)) == clean);
  CHECK(weights_from("another", repeated("a é😁😁\n")) != clean);
}

TEST_CASE("a text that cannot be trained on is explained, and no folder is made") {
  const TemporaryFolder folder;
  REQUIRE(truncate(folder.write("huge", "").c_str(), int64_t{1} << 40) == 0);  // takes no space
  folder.write("folder/inside", "");
  folder.write("pictures/a.png", "");
  const auto file = [&](const char* name, const std::string& bytes) {
    folder.write(name, bytes);
    return name;
  };
  const std::pair<const char*, const char*> cases[] = {
      {file("empty", ""), "has 0 "},
      {file("short", "too short"), "has 9 tokens, and at least 28 are needed"},
      {file("latin", "caf\xe9 au lait"), "byte offset 3"},
      {file("nul", "ab\0c"s), "NUL byte at offset 2"},
      {file("paper", "%PDF-1.7"), "pdftotext"},
      {"folder", "has 0 "},
      {"pictures", "is a folder with no data"},
      {"huge", "./course run 05 prepare"}};
  for (const auto& bad : cases) {
    const Finished finished = train(folder, bad.first);
    CHECK_MESSAGE(finished.status == 2, bad.first);
    CHECK_MESSAGE(contains(finished.err, bad.second), finished.err);
    CHECK(access((folder / concat(bad.first, ".model")).c_str(), F_OK) != 0);
  }
}

TEST_CASE("rows are read without their braces, and a special token that stays text gets a notice") {
  const TemporaryFolder folder;
  folder.write("a.jsonl", repeated("{\"text\": \"corn\"}\n"));
  folder.write("b.txt", repeated("corn<|endoftext|>"));
  CHECK(contains(train(folder, "a.jsonl").err, "40 documents, 200 tokens"));
  CHECK(contains(train(folder, "b.txt").err, "--allow-special"));
}

TEST_CASE("markup in a text or in its name stays text in reports and in JSON") {
  const TemporaryFolder folder;
  const std::string markup = "<script>\"&'\\ 猫";
  folder.write("<script>", repeated(markup));
  REQUIRE(train(folder, "<script>").status == 0);
  CHECK(contains(file_bytes(folder / "run.html"), "&#60;script&#62;"));
  CHECK_FALSE(contains(file_bytes(folder / "run.html"), "<script>"));

  run(folder, {"attention", "--model", "<script>.model", "--prompt", markup, "--report", "a.html"});
  CHECK(contains(file_bytes(folder / "a.html"), ">&#38;<"));
  CHECK(contains(file_bytes(folder / "a.html"), ">&#60;<"));
  const std::string text =
      run(folder, {"sample", "--model", "<script>.model", "--prompt", markup}).text("text");
  CHECK(text.substr(0, markup.size()) == markup);
  CHECK(utf8::valid_prefix(text) == text.size());
}

TEST_CASE("questions in HellaSwag's layout are scored, and a file in another layout is named") {
  const TemporaryFolder folder;
  folder.write("text", repeated("corn pops. "));
  REQUIRE(train(folder, "text", "80").status == 0);
  const auto question = [](const char* label) {
    return concat(R"({"ind": 1, "ctx": "corn", "endings": ["nnnnn", "pops.", "c.c.c"], "label": )",
                  label, "}");
  };
  const auto eval = [&](const std::string& lines) {
    return run(folder, {"eval", "--model", "text.model", "--choices", folder.write("q", lines)});
  };
  const Finished scored = eval(concat("\xef\xbb\xbf", question("1"), "\r\n\r\n", question("\"1\""),
                                      "\n", question("1.0"), "\n", question("2")));
  REQUIRE_MESSAGE(scored.status == 0, scored.err);
  CHECK(scored.number("questions") == 4);
  CHECK(scored.number("accuracy") == 0.75);

  CHECK(eval("[" + question("1") + "]").number("accuracy") == 1);
  CHECK(contains(eval("[[" + question("1") + "]]").err, "line 1 begins a list"));
  CHECK(contains(eval(question("1") + "\n{\n").err, "line 2 is not one whole object"));
  CHECK(contains(eval(question("3")).err, "from 0 to 2"));
}
