"""Ask serve.py the question on standard input, with the library as the system prompt."""

import json
import os
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

request = {
    "model": os.environ["REVIEWER_MODEL"],
    "temperature": float(os.environ["REVIEWER_TEMPERATURE"]),
    "messages": [
        {
            "role": "system",
            "content": Path(os.environ["REVIEWER_LIBRARY"], "AGENTS.md").read_text(),
        },
        {"role": "user", "content": sys.stdin.read().strip()},
    ],
}
direct = build_opener(ProxyHandler({}))
with direct.open(f"http://127.0.0.1:{sys.argv[1]}", json.dumps(request).encode()) as response:
    print(response.read().decode())
