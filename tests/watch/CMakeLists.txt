plainfault_add_folders(bounds run)
