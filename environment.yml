name: pelorus
channels:
  - conda-forge
  - nodefaults
dependencies:
  # These four are the newest that resolve together with a CUDA libtorch, an LGPL FFmpeg and an OpenCV without Qt.
  - libtorch 2.10.* cpu*
  - libprotobuf 6.33.*
  - libopencv 4.13.* headless*
  - ffmpeg 8.* lgpl*
  # Other libraries
  - librdkafka 2.14.*
  - prometheus-cpp 1.3.*
  - libboost-devel 1.91.*
  - libarchive 3.8.* lgpl*
  - libjpeg-turbo 3.*
  - cli11 2.7.*
  - tomlplusplus 3.*
  - nlohmann_json 3.12.*
  - pugixml 1.*
  - libcurl 8.*
  - openssl 3.*
  - eigen 5.*
  - fmt 12.*
  - spdlog 1.17.*
  - indicators 2.3.*
  - gperftools 2.18.*
  - tzdata
  # Building
  - gxx 16.*
  - cmake 4.4.*
  - ninja
  - ccache
  - lld 22.*
  - pkg-config
  - nodejs 26.*
  # Testing and linting
  - gtest 1.17.* # the newest that RapidCheck is built for
  - gmock 1.17.*
  - rapidcheck
  - buf 1.66.*
  - clang-tools 22.*
  - clang-22
  - python 3.14.* # ONNX Runtime, a peer in the benchmarks, has no build for 3.15
  - pip
  - pip:
      - confluent-kafka==2.16.*
      - lxml==6.*
      - mypy==2.*
      - numpy==2.*
      - playwright==1.*
      - protobuf==7.*
      - pytest==9.*
      - ruff==0.*
