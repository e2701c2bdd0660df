// plainfault in ggml: shape rules while a graph is built, a checked custom operator while it runs,
// and a ledger on the buffer type that holds a cache.
#include <ggml-cpp.h>
#include <ggml-cpu.h>
#include <plainfault/ggml.h>
#include <plainfault/kernel.h>
#include <plainfault/fault/channel.hpp>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace pf = plainfault;

namespace {

ggml_context_ptr new_context(bool no_alloc) {
  return ggml_context_ptr(ggml_init({1 << 20, nullptr, no_alloc}));
}

// Where ggml_mul_mat would stop the program, this says why and returns.
pf::Result<ggml_tensor*> scores(ggml_context* ctx, ggml_tensor* k, ggml_tensor* q) {
  PF_TRY(pf::grouped_matmul("mul_mat", pf::from_ggml(k), pf::from_ggml(q)));
  return ggml_mul_mat(ctx, k, q);
}

void attend(int heads) {
  const ggml_context_ptr ctx = new_context(true);
  ggml_tensor* k = ggml_set_name(ggml_new_tensor_3d(ctx.get(), GGML_TYPE_Q8_0, 128, 512, 8), "k");
  ggml_tensor* q = ggml_set_name(ggml_new_tensor_3d(ctx.get(), GGML_TYPE_F32, 128, 7, heads), "q");
  const pf::Result<ggml_tensor*> kq = scores(ctx.get(), k, q);
  if (kq.ok()) {
    std::printf("%d heads give %s\n", heads, pf::shape_text(kq.value()->ne).c_str());
  } else {
    std::fputs(kq.error().report().c_str(), stdout);
  }
}

// One row of the table for each token. A bad token gets a row of zeros, and is reported.
void embed_rows(ggml_tensor* dst, int ith, int nth, void* channel) {
  const ggml_tensor* table = dst->src[0];
  const auto* tokens = static_cast<const std::int32_t*>(dst->src[1]->data);
  for (std::int64_t i = ith; i < dst->ne[1]; i += nth) {
    const pf::Channel faults{channel, 0, static_cast<std::uint64_t>(i)};
    float* row = static_cast<float*>(dst->data) + i * dst->ne[0];
    if (PF_CHECK_INDEX_AT(faults, tokens[i], 1, table->ne[1], i)) {
      const char* stored = static_cast<const char*>(table->data) + tokens[i] * table->nb[1];
      ggml_get_type_traits(table->type)->to_float(stored, row, dst->ne[0]);
    } else {
      std::fill_n(row, dst->ne[0], 0.0F);
    }
  }
}

pf::Result<ggml_tensor*> embed(ggml_context* ctx, ggml_tensor* table, ggml_tensor* tokens,
                               void* channel) {
  PF_TRY(pf::has_dtype("embed", pf::from_ggml(tokens), pf::DType::int32));
  PF_REQUIRE(ggml_is_vector(tokens) && ggml_is_contiguous(tokens), "embed: {} is not one dense row",
             pf::from_ggml(tokens));
  PF_REQUIRE(ggml_is_quantized(table->type) && ggml_is_matrix(table),
             "embed: {} is not a quantized matrix", pf::from_ggml(table));
  ggml_tensor* args[] = {table, tokens};
  return ggml_custom_4d(ctx, GGML_TYPE_F32, table->ne[0], tokens->ne[0], 1, 1, args, 2, embed_rows,
                        GGML_N_TASKS_MAX, channel);
}

void look_up(const std::vector<std::int32_t>& prompt) {
  const ggml_context_ptr ctx = new_context(false);
  ggml_tensor* table =
      ggml_set_name(ggml_new_tensor_2d(ctx.get(), GGML_TYPE_Q8_0, 64, 1000), "token_embd");
  const std::vector<float> weights(ggml_nelements(table), 127.0F);
  ggml_quantize_chunk(table->type, weights.data(), table->data, 0, table->ne[1], table->ne[0],
                      nullptr);
  ggml_tensor* tokens = ggml_set_name(
      ggml_new_tensor_1d(ctx.get(), GGML_TYPE_I32, static_cast<std::int64_t>(prompt.size())),
      "tokens");
  std::copy(prompt.begin(), prompt.end(), static_cast<std::int32_t*>(tokens->data));

  std::vector<std::uint32_t> channel(pf::channel::size / 4);
  pf::channel::init(channel.data(), pf::channel::size, pf::channel::Order::in_order);
  ggml_tensor* rows =
      ggml_set_name(embed(ctx.get(), table, tokens, channel.data()).value(), "inp_embd");
  ggml_cgraph* graph = ggml_new_graph(ctx.get());
  ggml_build_forward_expand(graph, rows);
  ggml_graph_compute_with_ctx(ctx.get(), graph, 2);

  if (pf::channel::failed(channel.data(), pf::channel::summary_size)) {
    const auto name = [&](std::uint32_t, pf::Launch& launch) { launch.label = rows->name; };
    std::puts(to_string(pf::channel::decode(channel.data(), pf::channel::size, name)).c_str());
  } else {
    std::printf("the last row starts with %g\n",
                ggml_get_f32_nd(rows, 0, static_cast<int>(prompt.size()) - 1, 0, 0));
  }
}

void make_cache(const pf::GgmlAllocator& allocator, int n_ctx) {
  const ggml_context_ptr ctx = new_context(true);
  for (int layer = 0; layer < 32; ++layer) {
    for (const char* format : {"cache_k_l%d", "cache_v_l%d"}) {
      ggml_format_name(ggml_new_tensor_2d(ctx.get(), GGML_TYPE_Q8_0, 1024, n_ctx), format, layer);
    }
  }
  const auto name_axis = [](const ggml_tensor*, int axis) { return axis == 1 ? "n_ctx" : nullptr; };
  pf::Diagnosis failure;
  const auto buffer = allocator.alloc_ctx_tensors("kv cache", ctx.get(), failure, name_axis);
  if (buffer == nullptr) {
    std::printf("error: %s\n", failure.message.c_str());
  } else {
    std::printf("n_ctx = %d takes %s\n", n_ctx,
                pf::bytes_text(ggml_backend_buffer_get_size(buffer.get())).c_str());
  }
}

}  // namespace

int main() {
  attend(12);
  attend(32);

  look_up({1, 15, 50257, 2});
  look_up({1, 15, 999, 2});

  const pf::GgmlAllocator allocator(ggml_backend_cpu_buffer_type());
  allocator.ledger().set_budget(256 << 20);
  pf::Diagnosis failure;
  const auto weights = allocator.alloc_buffer(pf::Request::buffer("weights", 52 << 20), failure);
  make_cache(allocator, 8192);
  make_cache(allocator, 3072);
}
