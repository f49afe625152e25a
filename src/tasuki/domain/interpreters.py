"""Names the programs that run a script which they are given. The values are regular expressions."""

SHELLS = "(ba|da|z)?sh"
INTERPRETERS = rf"({SHELLS}|python[\d.]*|node|perl|php|ruby)"
