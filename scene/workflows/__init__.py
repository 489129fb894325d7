"""Read, solve, write and verify. The API, the operators and the commands all call these."""
