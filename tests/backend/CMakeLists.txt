plainfault_add_folders(cpu cuda device_checks metal opencl vulkan)
