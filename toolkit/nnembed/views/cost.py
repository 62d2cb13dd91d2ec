"""Says in plain text how much of a board's memory exported C will take."""

from nnembed.firmware.cost import Cost
from nnembed.views.text import printable


def cost_text(cost: Cost, is_sketch: bool) -> str:
    """Gives the estimated flash and RAM, with advice if either is more than the board has."""
    board = cost.board
    library = f" and {cost.library_bytes:,} for floating-point routines" if cost.library_bytes else ""
    part = f"the readings are {cost.readings_bytes:,}"
    remedy = "Scale each reading as it comes, with the header's function that ends in _scale_one."
    if cost.state_bytes:
        part, remedy = f"{cost.state_bytes:,} are kept between calls", "Train with fewer --inputs."
    lines = [
        f"On the {printable(board.title)}, the model takes about {cost.flash_bytes:,} bytes of flash"
        f"{', with its scaling' if cost.has_scaling else ''}{library}.",
        f"A prediction takes about {cost.ram_bytes:,} bytes of RAM, of which {part}.",
    ]
    if is_sketch:
        lines.append("The sketch adds Arduino's core and the serial protocol, which are 3 to 4 KB on an Uno.")
    if cost.flash_bytes > board.flash_bytes:
        advice = cost.remedy or "Try fewer --bits."
        lines.append(f"That is more flash than it has ({board.flash_bytes:,} bytes). {advice}")
    if cost.ram_bytes > board.chip.ram_bytes:
        lines.append(
            f"That is more RAM than it has ({board.chip.ram_bytes:,} bytes). {cost.remedy or remedy}"
        )
    return "\n".join(lines)
