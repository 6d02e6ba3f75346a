#!/usr/bin/env python3
"""A stand-in for a model: it adds up the request's numbers, and seeks the sum in the answers."""

import sys


def numbers(text):
    return [int(word) for word in text.replace(".", " ").split() if word.isdigit()]


request, *answers = sys.stdin.read().split("```")[1::2]
first, second = (sum(numbers(request)) in numbers(answer) for answer in answers)
if first == second:
    print(f"VERDICT: tie\nREASON: {'Both have' if first else 'Neither has'} the right sum.")
else:
    print(f"VERDICT: {1 if first else 2}\nREASON: Only that answer has the right sum.")
