// clang-format off
typedef struct { int width; global float* data; } View;
typedef struct { View view; global const float* end; } Nest;

View view_of(global float* data, int width) {
  View view = {.data = data, .width = width};
  return view;
}
void put(const View* view, int i, float value, int which) {
  view->data[i + PAST] = value;  // BAD write out
}
void advance(global const float** cursor, int by) { *cursor += by; }

kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  const int i = get_global_id(0);
  View to = view_of(out, 8), from = view_of((global float*)in, 8);
  float sum = from.data[i - PAST];  // BAD read in
  sum += view_of((global float*)in, 1).data[63 + PAST];  // BAD read in
  Nest nest = {{8, (global float*)in + 4}, in + 64};
  Nest copy = nest;
  sum += copy.end[-1 + PAST];  // BAD read in
  sum += *(copy.view.data++ - 4 - PAST);  // BAD read in
  global const float* rows[2] = {out + 8, in + 8};
  sum += rows[1][55 + PAST];  // BAD read in
  global const float* cursor = in;
  advance(&cursor, 63);
  sum += cursor[PAST];  // BAD read in
  float few[2] = {1, 2};
  struct { float* at; local float* shared; } pair = {few, scratch};
  sum += pair.at[1 + PAST];  // BAD read few
  pair.shared[12 + i + PAST] = sum;  // BAD write scratch
  put(&to, 60 + i, sum, which);
  // The end of one buffer is the start of the next, and reading back from it is no fault.
  global const float* ends[2] = {out + 64, in};
  sum += ends[0][-30] + ends[1][0];
  out[8 + i] = sum;
}
