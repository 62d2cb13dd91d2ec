"""Finds, flashes and checks kits. A real kit and a virtual one are both a pyserial URL."""
