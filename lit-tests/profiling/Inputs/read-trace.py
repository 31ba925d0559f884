"""Checks that a trace is sound, and prints each track's events in the order of their times."""

import json
import sys
from collections import defaultdict
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["traceEvents"]
names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
tracks = defaultdict(list)
for event in events:
    if event["ph"] == "X":
        tracks[names[event["tid"]]].append(event)

for name, track in sorted(tracks.items()):
    for event in sorted(track, key=lambda event: float(event["ts"])):
        assert event["ts"] >= 0 and event["dur"] >= 0, event
        print(f"{name}: {event['name']} {event['args'].get('bytes', '')}".rstrip())
print("mapped:", *(event["args"]["bytes"] for event in events if event["ph"] == "C"))
