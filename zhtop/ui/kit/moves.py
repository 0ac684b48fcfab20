"""Where the actions that move through rows lead."""


def moved(action: str, position: int, page: int, last: int) -> int | None:
    steps = {
        "up": -1,
        "down": 1,
        "page_up": -page,
        "page_down": page,
        "half_page_up": -page // 2,
        "half_page_down": page // 2,
        "first": -position,
        "last": last,
    }
    return max(min(position + steps[action], last), 0) if action in steps else None
