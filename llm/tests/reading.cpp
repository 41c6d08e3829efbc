// Documents as people keep them, from the command line to the loss.
#include <cmath>
#include <filesystem>

#include "common/support/json.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;
using namespace std::string_literals;

namespace {

// Three documents, with all that a format has to escape. The fourth row is empty.
const std::string json_lines = R"({"id": 1, "text": "the cat, the \"rat\"\nand the hat"}
{"id": 2, "text": "a dog; a log"}
{"id": 3, "text": "12"}
{"id": 4, "text": null}
)";
const std::string as_prose = "\nthe cat, the \"rat\"\nand the hat\na dog; a log\n12";
const std::string csv =
    "id,text\n1,\"the cat, the \"\"rat\"\"\nand the hat\"\n2,a dog; a log\n3,12\n4,\n";

std::string replaced(std::string text, const std::string& part, const std::string& by) {
  for (size_t at = 0; (at = text.find(part, at)) != text.npos; at += by.size()) {
    text.replace(at, part.size(), by);
  }
  return text;
}

std::string utf16(const std::string& ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

std::string rows_of(const std::string& text, int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) lines += concat("{\"text\": \"", text, "\"}\n");
  return lines;
}

// A model that knows every character, so that its loss tells one text from another.
class Reader : public Workshop {
 public:
  Reader() {
    start_quickly();
    std::string ascii;
    for (char c = ' '; c <= '~'; ++c) ascii += c;
    write("text.txt", ascii + as_prose);
    succeed(tiny("model") + Words{"--steps", "3"});
    expected_ = loss_on(write("expected.txt", as_prose));
  }

  static Words eval(const std::string& data) {
    return {"eval", "--model", "model", "--data", data};
  }
  double loss_on(const std::string& data, const Words& flags = {}) const {
    return succeed(eval(data) + flags).number("loss");
  }
  void expect_documents(const std::string& data, const Words& flags = {}) const {
    INFO(data);
    CHECK(loss_on(data, flags) == expected_);
  }

  // In a script, "$@" is the program with its arguments.
  Finished shell(const std::string& script, const Words& arguments = {}) const {
    const Words command = Words{program_path(program)} + arguments + on_device();
    return run_program("/bin/sh", Words{"-c", script, "sh"} + command, path());
  }
  void expect_documents_from_pipe(const std::string& file) const {
    const Finished piped = shell(concat("cat ", file, " | \"$@\""), eval("-"));
    REQUIRE_MESSAGE(piped.status == 0, piped.err);
    CHECK_MESSAGE(piped.number("loss") == expected_, file);
  }
  void need(const std::string& script, const std::string& what) const {
    if (shell(script).status != 0) skip("this needs " + what);
  }

 private:
  double expected_ = 0;
};

}  // namespace

TEST_CASE("JSON gives the same documents however it is laid out, from a file or a pipe") {
  const Reader shop;
  const std::string list = "[" + replaced(json_lines, "}\n{", "},\n {") + "]";
  const std::pair<const char*, std::string> files[] = {
      {"lines.jsonl", json_lines},
      {"lines.json", json_lines},
      {"list.json", list},
      {"indented", replaced(list, ", \"", ",\n   \"")},
      {"windows.JSONL",
       "\xef\xbb\xbf" + replaced(replaced(json_lines, "\n", "\r\n\r\n"), "\\n", "\\r\\n")},
      {"wide.ndjson", utf16(json_lines)},
      {"pandas.jsonl",
       replaced(replaced(json_lines, "null", "NaN"), ": 1,", ": NaN, \"x\": -Infinity,")},
      {"spark.jsonl", replaced(json_lines, ", \"text\": null", "")},
      {"body.jsonl", replaced(json_lines, "\"text\"", "\"day\": \"2020-01-02\", \"body\"")},
      {"url.jsonl", replaced(json_lines, "\"text\"", "\"url\": \"a.org\", \"Text\"")},
      {"texts.json", R"(["the cat, the \"rat\"\nand the hat", "a dog; a log", " ", "12"])"}};
  for (const auto& [name, bytes] : files) {
    shop.expect_documents(shop.write(name, bytes));
    shop.expect_documents_from_pipe(name);
  }
  const Finished run = shop.succeed(shop.eval("lines.jsonl"));
  CHECK(run.number("empty_rows") == 1);
  CHECK(contains(run.err, "Empty rows skipped: 1 of 4"));
  CHECK(contains(run.err, "3 documents"));

  shop.write("two.jsonl", replaced(json_lines, "\"text\"", "\"title\": \"x\", \"body\""));
  shop.refuse(shop.eval("two.jsonl"), "Choose one with --key: \"body\", \"title\"");
  shop.expect_documents("two.jsonl", {"--key", "body"});
  shop.refuse(shop.eval("two.jsonl") + Words{"--key", "bdy"}, "line 1 has no \"bdy\"");
  shop.refuse(shop.eval("text.txt") + Words{"--key", "body"}, "was read as prose");
  shop.refuse(shop.eval("story") + Words{"--key", "body"}, "not for the story");
}

TEST_CASE("rows that give no document are refused, with their line and the cause") {
  const Reader shop;
  const std::string good = rows_of("a cat", 2);
  const std::pair<std::string, const char*> cases[] = {
      {R"({"id": "a", "messages": [{"role": "user", "content": "hi"}]})", "is a conversation"},
      {R"({"data": [{"text": "a cat"}]})", "\"data\" should be text, and is of type array"},
      {good + R"({"text": 12})", "line 3: \"text\" should be text"},
      {good + R"({"text": "a", "text": "b"})", "line 3 has the same key twice"},
      {good + "{\"text\": \"cut\n" + good, "line 3 is not one whole object"},
      {good + "{'text': 'a'}", "line 3 is not valid JSON"},
      {good + R"({"text": "\ud83d"})", "line 3 is not valid JSON"},
      {good + "{\"a\": " + std::string(100, '['), "line 3 is nested more than 64 deep"},
      {"[" + good, "ends before the list does"},
      {"{\"a\": \"cat\"}\n{\"a\": \"cat\", \"b\": \"dog\"}", "line 2 has several columns"},
      {"{\"a\": 1, \"b\": \"2\"}", "no column with words"},
      {rows_of("", 3), "has 0 tokens"}};
  for (const auto& bad : cases)
    shop.refuse(shop.eval(shop.write("a.jsonl", bad.first)), bad.second);

  const Finished endless = shop.shell(
      "{ echo '{\"text\":'; yes '\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\"'; } | \"$@\"",
      shop.eval("-") + Words{"--format", "json"});
  CHECK_MESSAGE(contains(endless.err, "line 1 begins a row that is over 100 MB"), endless.err);
}

TEST_CASE("prose stays prose, whatever it begins with") {
  const Reader shop;
  for (const std::string text :
       {"{Aside} The cat sat.\n", "{\"Hello,\" she said.}\n", "{\"a\": 1} is an object.\n",
        "[1] A footnote.\n", "[\"Sic\"] it was.\n", "Yes, sir\nNo, sir\n", "Oh,no\nit is gone\n",
        "text\nand more, and more\n", "1,000\n2,000\n", "BZh is no word.\n"}) {
    for (const char* name : {"a.txt", "unnamed"}) {
      CHECK_MESSAGE(
          shop.succeed(shop.eval(shop.write(name, text))).number("tokens") == text.size() - 1,
          text);
    }
  }
  shop.write("rows.txt", json_lines);
  shop.refuse(shop.eval("rows.txt"), "--format json");
  shop.expect_documents("rows.txt", {"--format", "json"});
  CHECK(shop.succeed(shop.eval("rows.txt") + Words{"--format", "text"}).number("tokens") ==
        json_lines.size() - 1);
}

TEST_CASE("CSV gives the same documents however a spreadsheet saved it") {
  const Reader shop;
  shop.need("python3 -c pass", "Python");
  const std::string semicolons =
      "id;text\n1;\"the cat, the \"\"rat\"\"\nand the hat\"\n2;\"a dog; a log\"\n3;12\n;\n";
  const std::pair<const char*, std::string> files[] = {
      {"a.csv", csv},
      {"excel.csv", "\xef\xbb\xbfsep=;\r\n" + replaced(semicolons, "\n", "\r\n")},
      {"unicode.tsv", utf16(replaced(replaced(semicolons, ";", "\t"), "dog\t", "dog;"))},
      {"title.csv",
       "My poems,\nas of May, 2020\n,\n" + replaced(csv, "\n2,", "\n\n,\n2,") + "\n\n"},
      {"spaced.csv", replaced(replaced(replaced(csv, "id,", "id, "), "1,", "1, "), "2,", "2, ")},
      {"index.csv", replaced(csv, "id,text", ",Poem ")},
      {"one.csv", "Poems\n\ntext\n\"the cat, the \"\"rat\"\"\nand the hat\"\na dog; a log\n12"}};
  for (const auto& [name, bytes] : files) shop.expect_documents(shop.write(name, bytes));
  shop.expect_documents_from_pipe("a.csv");
  shop.write("csv.py", "raise SystemExit('a module in the data was run')");
  shop.expect_documents("a.csv");
  CHECK(shop.loss_on(shop.write("bare.tsv", "n\ttext\n1\t\"Oh\" he said\n2\t\"no\n")) ==
        shop.loss_on(shop.write("bare.txt", "\n\"Oh\" he said\n\"no")));

  const std::pair<std::string, const char*> cases[] = {
      {"title,body\nA cat,It sat.\n", "Choose one with --key"},
      {"My poems\n\npoem\nThe cat sat.\n", "name its column with --key"},
      {"text,text\na,b\n", "2 columns named"},
      {"1,The cat sat.\n2,The dog ran.\n", "has no header"},
      {csv + "5,a cat, a dog\n", "line 7: the header has 2 cells, and this row 3"},
      {csv + "5,\"cut short\n6,a\n", "not valid CSV in line 7"},
      {csv + "5,caf\xe9\n", "not valid UTF-8"}};
  for (const auto& bad : cases) shop.refuse(shop.eval(shop.write("b.csv", bad.first)), bad.second);
}

TEST_CASE("Parquet and Arrow give the same documents, from a file or a pipe") {
  const Reader shop;
  shop.need("python3 -c 'import pyarrow'", "pyarrow");
  shop.write("a.jsonl", json_lines);
  shop.write("write.py", R"(
import pyarrow as pa, pyarrow.json, pyarrow.parquet as pq
table = pa.json.read_json("a.jsonl").append_column("picture", [[b"\xff"] * 4])
pq.write_table(table, "a.parquet", row_group_size=3)
pq.write_table(table.rename_columns(["id", "body", "picture"]), "body.parquet")
for name, new in (("file.arrow", pa.ipc.new_file), ("stream.arrow", pa.ipc.new_stream)):
    with new(name, table.schema) as writer:
        writer.write_table(table)

# A compressed buffer begins with the size that it unpacks to.
long = pa.table({"text": [" " * 1_000_000]})
packed = pa.ipc.IpcWriteOptions(compression="zstd")
with pa.ipc.new_file("bomb.arrow", long.schema, options=packed) as writer:
    writer.write_table(long)
size = lambda count: count.to_bytes(8, "little") + b"\x28\xb5"
bomb = open("bomb.arrow", "rb").read().replace(size(1_000_000), size(3 << 30))
open("bomb.arrow", "wb").write(bomb)
)");
  REQUIRE(shop.shell("python3 write.py").status == 0);
  for (const char* name : {"a.parquet", "body.parquet", "file.arrow"}) shop.expect_documents(name);
  for (const char* name : {"a.parquet", "stream.arrow"}) shop.expect_documents_from_pipe(name);
  shop.write("cut.parquet", file_bytes(shop / "a.parquet").substr(0, 300));
  shop.refuse(shop.eval("cut.parquet"), "cut.parquet cannot be read as Parquet");
  shop.refuse(shop.eval("bomb.arrow"), "over 2 GiB of memory");
}

TEST_CASE("a table without its Python gets the command that installs it") {
  const Reader shop;
  shop.write("a.parquet", "PAR1\x15");
  const std::string bare = "PATH=/nowhere XDG_CACHE_HOME=/nowhere ";
  CHECK(contains(shop.shell(bare + "POP_COURSE= \"$@\"", shop.eval("a.parquet")).err,
                 "./course get pyarrow"));
  CHECK(contains(shop.shell(bare + "\"$@\"", shop.eval(shop.write("a.csv", csv))).err,
                 "install python3"));

  shop.write("course", "#!/bin/sh\necho \"$@\" > asked\n");
  shop.shell("chmod +x course; " + bare + "POP_COURSE=./course \"$@\"", shop.eval("a.parquet"));
  CHECK(file_bytes(shop / "asked") == "get pyarrow\n");
}

TEST_CASE("compressed files are read, and a damaged one or a bomb is refused") {
  const Reader shop;
  shop.write("a.jsonl", json_lines);
  shop.need("command -v gzip && command -v xz && command -v bzip2 && command -v zstd",
            "four packers");
#if !defined(POP_HAS_ARCHIVE) || !defined(POP_HAS_ZLIB)
  shop.shell("gzip -k a.jsonl; xz -k a.jsonl");
  CHECK(contains(shop.run(shop.eval("a.jsonl.gz")).err + shop.run(shop.eval("a.jsonl.xz")).err,
                 "apt install"));
  skip("this needs libarchive and zlib");
#endif
  for (const std::string packer : {"gzip", "xz", "bzip2", "zstd"}) {
    shop.shell(concat("(head -n 1 a.jsonl | ", packer, "; tail -n +2 a.jsonl | ", packer, ") > a"));
    shop.expect_documents("a");
    shop.expect_documents_from_pipe("a");
    std::string bytes = file_bytes(shop / "a");
    shop.refuse(shop.eval(shop.write("cut", bytes.substr(0, bytes.size() - 9))), "damaged");
    bytes[bytes.size() - (packer == "gzip" ? 6 : 3)] ^= 1;  // in a checksum
    shop.refuse(shop.eval(shop.write("changed", bytes)), "damaged");
  }
  shop.shell("tar -czf a.tgz a.jsonl");
  shop.refuse(shop.eval("a.tgz"), "tar -xf");

  shop.write("spaces", std::string(4 << 20, ' '));
  shop.shell("zstd spaces; for i in $(seq 1000); do cat spaces.zst; done > bomb.jsonl.zst");
  shop.refuse(shop.eval("bomb.jsonl.zst"), "over 1,000 times its size");
}

TEST_CASE("a folder gives all of its data, in order of name, and nothing else") {
  const Reader shop;
  shop.write("set/a/my-blood-test.txt", "the cat, the \"rat\"\nand the hat");
  shop.write("set/citation_poems.json", R"([{"poem": "a dog; a log"}])");
  shop.write("set/count", "12");
  for (const char* name : {"README.md", "LICENSE", "dataset_info.json", "make.py", "cover.png"}) {
    shop.write("set/"s + name, "no data");
  }
  shop.write("set/.git/HEAD", "no data");
  shop.expect_documents("set");
  CHECK(
      contains(shop.succeed(shop.eval("set")).err, "Left out, as no data: set/LICENSE and 4 more"));
  shop.write("set/d.pdf", "%PDF-1.7");
  shop.refuse(shop.eval("set"), "set/d.pdf is a PDF");
  shop.write("only/README.md", "no data");
  shop.refuse(shop.eval("only"), "only/README.md, name it");
}

TEST_CASE("split names are honoured in their usual spellings") {
  const Reader shop;
  const Words layouts[] = {{"train.jsonl", "validation.jsonl", "test.jsonl"},
                           {"corpus.jsonl", "Dev.jsonl", "eval.jsonl"},
                           {"wiki.jsonl", "wiki.valid.jsonl", "wiki_test.jsonl"},
                           {"data/train-00000-of-00001-9ab3f.jsonl",
                            "data/val-00000-of-00001-77c1e.jsonl", "data/test1.jsonl"},
                           {"train/test.jsonl", "validation/0000.jsonl", "test/poems.jsonl"}};
  int number = 0;
  for (const Words& names : layouts) {
    INFO(names[1]);
    const std::string set = concat("set", ++number);
    for (int i = 0; i < 3; ++i) shop.write(set + "/" + names[i], rows_of("abcd", 9 - 3 * i));
    const auto tokens = [&](const Words& flags) {
      return shop.succeed(shop.eval(set) + flags).number("tokens") + 1;
    };
    CHECK(tokens({"--split", "train"}) == 45);
    CHECK(tokens({}) == 30);
    CHECK(tokens({"--split", "test"}) == 15);
    CHECK(tokens({"--split", "all"}) == 90);
  }

  // Training sees neither of the others, and validation is the whole of its split.
  const auto train = [&](const char* out) {
    return shop.succeed({"train", "--model", "model", "--data", "set1", "--context", "8", "--steps",
                         "2", "--out", out});
  };
  const Finished run = train("a");
  const Words on_validation = {"eval", "--model", "a", "--data", "set1/validation.jsonl"};
  CHECK(shop.succeed(on_validation).number("loss") == doctest::Approx(run.number("val_loss")));
  shop.write("set1/validation.jsonl", rows_of("xyz", 5));
  shop.write("set1/test.jsonl", "not even read");
  CHECK(train("b").number("train_loss") == run.number("train_loss"));
  shop.refuse(shop.eval("text.txt") + Words{"--split", "test"}, "has no test split");
}

TEST_CASE("eval without --data scores what training held out, or says why it cannot") {
  const Reader shop;
  std::string rows;
  for (int i = 0; i < 30; ++i) rows += concat("{\"a\": \"x\", \"b\": \"cat ", i, "\"}\n");
  shop.write("rows.jsonl", rows);
  const Words train = {"train", "--tokenizer", "char", "--width", "16", "--context",
                       "8",     "--steps",     "4",    "--key",   "b"};
  shop.succeed(train + Words{"--data", "rows.jsonl", "--out", "a", "--stop-after", "2"});
  const double loss = shop.succeed({"train", "--resume", "a"}).number("val_loss");
  const Finished held_out = shop.succeed({"eval", "--model", "a"});
  CHECK(held_out.number("loss") == doctest::Approx(loss));
  CHECK(held_out.text("split") == "val");
  CHECK(contains(held_out.err, "held out from training"));
  CHECK(shop.succeed({"eval", "--model", "a", "--split", "all"}).number("tokens") >
        9 * held_out.number("tokens"));

  const Finished piped =
      shop.shell("cat rows.jsonl | \"$@\"", train + Words{"--data", "/dev/stdin", "--out", "b"});
  CHECK(piped.number("val_loss") == loss);
  shop.refuse({"eval", "--model", "b"}, "from a pipe");
  shop.refuse({"train", "--resume", "b", "--steps", "6"}, "from a pipe");

  shop.write("rows.jsonl", rows + rows);
  shop.refuse({"eval", "--model", "a"}, "has changed since");
}

TEST_CASE("a run of version 1 goes on reading JSON Lines as prose") {
  Workshop shop;
  shop.start_quickly();
  std::filesystem::copy(source_path("llm/tests/fixtures/prose-v1"), shop / "old");
  shop.write("rows.jsonl", rows_of("corn pops", 20));
  shop.succeed({"train", "--resume", "old", "--data", "rows.jsonl", "--stop-after", "3"});
  const Finished resumed = shop.succeed({"train", "--resume", "old"});
  CHECK(contains(resumed.err, "440 tokens, 44 of them held out"));
  CHECK(resumed.number("val_loss") == doctest::Approx(2.6703177));  // as version 1 ends it
  CHECK(shop.succeed({"eval", "--model", "old"}).number("loss") ==
        doctest::Approx(resumed.number("val_loss")));
}

TEST_CASE("text that is largely unknown to a model is refused, and a little is not scored") {
  const Reader shop;
  std::string foreign, mixed;
  for (int i = 0; i < 20; ++i) foreign += "кошка сидела ", mixed += "a cat sat я";
  shop.write("foreign.txt", foreign);
  const Words tune = {"train",   "--model", "model", "--context", "8",
                      "--steps", "1",       "--out", "new"};
  shop.refuse(tune + Words{"--data", "foreign.txt"}, "85% of the tokens of foreign.txt");
  CHECK_FALSE(path_exists(shop / "new"));
  shop.refuse(shop.eval("foreign.txt"), "85% of the tokens");
  shop.refuse({"sample", "--model", "model", "--prompt", "кошка сидела a"}, "79% of the prompt");
  shop.write("questions", R"({"ctx": "кошка", "endings": ["сидела", "спала"], "label": 0})");
  shop.refuse({"eval", "--model", "model", "--choices", "questions"},
              "% of the tokens of questions");

  const Finished scored = shop.succeed(shop.eval(shop.write("mixed.txt", mixed)));
  CHECK(scored.number("tokens") == 220 - 20 - 1);
  CHECK(contains(scored.err, "20 (9.1%) are not in the vocabulary"));

  // A new model that knows little but "unknown" earns nothing by saying so.
  const Finished few =
      shop.succeed({"train", "--data", "text.txt", "--tokenizer", "char", "--vocab-size", "3",
                    "--width", "16", "--context", "8", "--steps", "40", "--out", "few"});
  CHECK(few.number("val_loss") > std::log(3.0));
}
