// Built with line tables. A test names the lines of the store and of the call.
void put(global int *out) {
  out[get_global_id(0)] = 7;
}

kernel void lines(global int *out) {
  put(out);
}
