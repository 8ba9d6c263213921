"""The parts of `scale.py`: costs measured on the real code, and a run simulated from them."""
