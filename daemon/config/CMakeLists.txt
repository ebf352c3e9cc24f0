pelorus_folder(config pelorus_rules tomlplusplus::tomlplusplus)
