plainfault_add_folders(cpu cuda metal opencl vulkan)
