import secrets
import time


def time_ordered_id() -> str:
    return f"{time.time_ns():016x}{secrets.token_hex(4)}"
