"""A double of spconv 2.3, which like 2.1.16 lets a submanifold layer use a map that was made for another kernel."""

__version__ = "2.3.8"
