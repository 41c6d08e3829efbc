"""./course get OWNER/NAME, against a hub on loopback.

A stand-in for the stages' `describe` spares a build: it refuses a model that has "yarn" in it.
"""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
DESCRIBE = """course_run() {
  say "stage $1 is asked to $2:" $(ls "$4")
  if grep -q yarn "$4/config.json"; then fail 2 "rope_type is yarn"; fi
}"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server, body = self.server, b""
        name = self.path.removeprefix(f"/{server.model}/resolve/main/")
        allowed = server.token is None or self.headers["Authorization"] == f"Bearer {server.token}"
        if name == self.path:
            self.send_response(401)
        elif not allowed:
            self.send_response(401)
            self.send_header("X-Error-Code", "GatedRepo")
        elif name in server.files:
            self.send_response(200)
            body = server.files[name].encode()
        else:
            self.send_response(404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.server.fetched.append(self.path.rpartition("/")[2])
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


class GetModel(unittest.TestCase):
    def setUp(self):
        self.server = HTTPServer(("127.0.0.1", 0), Hub)
        self.files = {
            "config.json": '{\n  "model_type": "qwen3"\n}',
            "tokenizer.json": "{}",
            "merges.txt": "a b",
            "chat_template.jinja": "{% if messages %}{% endif %}",
            "model.safetensors": "weights",
            "pytorch_model.bin": "the same again",
        }
        vars(self.server).update(model="owner/model", files=self.files, token=None, fetched=[])
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)

        folder = tempfile.TemporaryDirectory(prefix="pop course ")
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        self.model = self.root / "data/owner/model"
        shutil.copy(ROOT / "course", self.root)
        shutil.copytree(ROOT / "tools/setup", self.root / "tools/setup")
        (self.root / "tools/setup/run.sh").write_text(DESCRIBE)
        (self.root / "tools/setup/packages.sh").write_text("require() { :; }")

    def get(self, name="owner/model", token=""):
        settings = {"POP_DATA": str(self.root / "data"), "no_proxy": "127.0.0.1", "HF_TOKEN": token}
        settings["HF_ENDPOINT"] = f"http://127.0.0.1:{self.server.server_port}"
        return subprocess.run(
            [self.root / "course", "get", name],
            env=os.environ | settings,
            capture_output=True,
            text=True,
        )

    def refused(self, status, message, name="owner/model"):
        done = self.get(name)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr, message)
        self.assertFalse(self.model.exists())
        self.assertNotIn("model.safetensors", self.server.fetched)

    def test_only_what_is_needed_arrives_and_only_once(self):
        done = self.get()
        self.assertIn("stage 06 is asked to describe: chat_template.jinja config.json", done.stderr)
        self.assertIn("./course run 06 chat --model owner/model", done.stderr)
        self.assertEqual(self.get().returncode, 0)
        needed = ["config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors"]
        self.assertEqual(self.server.fetched, needed)
        self.assertEqual({path.name for path in self.model.iterdir()}, set(needed))

    def test_weights_in_parts_and_a_tokenizer_in_two_files(self):
        parts = {"a": "model-1.safetensors", "b": "model-2.safetensors", "c": "model-1.safetensors"}
        self.files.clear()
        self.files.update(dict.fromkeys([*parts.values(), "merges.txt", "vocab.json"], "bytes"))
        self.files["config.json"] = '{"model_type":"gpt2"}'
        self.files["model.safetensors.index.json"] = json.dumps({"weight_map": parts})
        self.assertIn("./course run 05 sample --model owner/model", self.get().stderr)
        self.assertEqual({path.name for path in self.model.iterdir()}, set(self.files))

    def test_a_gated_model_is_named_and_comes_with_a_token(self):
        self.server.token = "made-up"
        self.refused(1, "owner/model is gated.*HF_TOKEN")
        self.assertEqual(self.get(token="made-up").returncode, 0)

    def test_an_unsupported_model_is_named_before_its_weights_download(self):
        for config, message in (
            ('{"model_type": "bert"}', "not supported: its type is bert"),
            ('{"model_type": "llava", "text": {"model_type": "llama"}}', "its type is llava"),
            ("{}", "its type is not given"),
            ('{"model_type": "llama", "rope_type": "yarn"}', "yarn\n.*weights were not downloaded"),
        ):
            self.files["config.json"] = config
            self.refused(2, message)
        self.files["config.json"] = '{"model_type": "llama"}'
        del self.files["model.safetensors"]
        self.refused(2, "no weights as safetensors")
        del self.files["config.json"]
        self.refused(2, "has no model owner/model with a config.json")

    def test_a_wrong_name(self):
        self.refused(1, "no public model owner/modle: check the spelling", "owner/modle")
        for name in ("../model", "owner/..", "a/b/c", "/model", "owner/a b"):
            self.refused(2, "is not a model's name", name)
        self.assertFalse((self.root / "data").exists())

    def test_smollm2_must_have_its_hash(self):
        self.server.model = "HuggingFaceTB/SmolLM2-135M-Instruct"
        self.assertIn("wrong SHA-256", self.get("smollm2").stderr)
        self.assertFalse((self.root / "data/smollm2").exists())
