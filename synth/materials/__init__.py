"""The library of photos and objects that collages are made from."""
