"""What an emulator forgives and an RP2040 does not. It shares no constants with the firmware."""


class SiliconError(AssertionError):
    pass


def require(condition, complaint):
    if not condition:
        raise SiliconError(complaint)
