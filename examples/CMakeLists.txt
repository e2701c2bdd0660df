plainfault_add_folders(blur broadcast cuda_graph executorch ggml index_select metal_gather texture
                       vendored vulkan_gather)
