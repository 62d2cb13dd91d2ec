"""Emulates a Raspberry Pi Pico, with the processors of rp2350js, in V8."""
