"""Emulated boards, served as pyserial URLs."""
