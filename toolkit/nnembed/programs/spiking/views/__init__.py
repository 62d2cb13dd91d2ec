"""Shows a spiking network: its layers, its spikes and its synaptic operations."""
