// clang-format off
// Only `swap` is safe for every call, so each other helper must keep its checks.
typedef struct { float head; float2 tail; } Pair;
void swap(float2* a, float2* b) { float2 t = *a; (*a).x = b->y; *b = t; }
float second(const float* values) {
  return values[1];  // BAD read few
}
float moved(const float* value, int which) {
  value += which == 10;
  return *value;  // BAD read one
}
float inner(const float* values) {
  return values[2];  // BAD read few
}
float outer(const float* values) { return inner(values); }
float wide(const Pair* pair) {
  return pair->tail.y;  // BAD read small
}
float past_the_end(const float* values) {
  return values[3];  // BAD read few
}
float before(const float* values) {
  return values[-1];  // BAD read few
}

kernel void k(global float* out, global const float* in, global int* counts, constant int* table,
              local float* scratch, int which) {
  const int i = get_global_id(0);
  float few[3] = {in[0], in[1], in[2]}, one = in[i];
  float2 a = (float2)(in[3], in[4]), b = a * 2, small = a;
  Pair pair = {1, b};
  swap(&a, &pair.tail);
  float sum = a.x + second(few) + moved(&one, which) + outer(few) + wide(&pair) + before(&few[1]);
  if (which == 6) sum += second(&few[2]);
  if (which == 13) sum += outer(&few[1]);
  if (which == 17) sum += wide((const Pair*)&small);
  if (which == 20) sum += past_the_end(few);
  if (which == 23) sum += before(few);
  out[i] = sum;
}
