"""Serve a small model on this machine, so that no sample has to wait for it to load."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

name, port = sys.argv[1], int(sys.argv[2])
torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(name)
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)


def reply(messages: list[dict[str, str]], temperature: float) -> str:
    given = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    tokens = model.generate(**given, max_new_tokens=32, do_sample=True, temperature=temperature)
    return tokenizer.decode(tokens[0, given["input_ids"].shape[1] :], skip_special_tokens=True)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["model"] != name:
            self.send_error(404, f"This server has {name}")
            return
        text = reply(request["messages"], request["temperature"])
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())


server = HTTPServer(("127.0.0.1", port), Handler)
print("Ready", flush=True)
server.serve_forever()
