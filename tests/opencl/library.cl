// Linked with user.cl.
constant int factor = 3;
int scaled(int number) { return factor * number; }
