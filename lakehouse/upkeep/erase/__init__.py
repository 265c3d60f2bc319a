"""`lakehouse erase`, and what runs do to keep an erased text out."""
