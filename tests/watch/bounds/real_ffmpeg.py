"""Prints checksums of the frames from ffmpeg's OpenCL filters. The arguments name the filters."""

import subprocess
import sys


def graph(text, pixels="yuv420p", inputs=1):
    source = f"testsrc2=size=96x64:rate=4:duration=1,format={pixels},hwupload"
    names = [f"[in{i}]" for i in range(inputs)]
    sources = "".join(f"{source}{name};" for name in names)
    return f"{sources}{''.join(names)}{text},hwdownload,format={pixels}"


# tonemap_opencl is not here, since it needs images with two channels, which PoCL 3.1 lacks.
FILTERS = {
    "unsharp": graph("unsharp_opencl"),
    "avgblur": graph("avgblur_opencl=3"),
    "boxblur": graph("boxblur_opencl=2:2"),
    "colorkey": graph("colorkey_opencl=red:0.3:0.2", "rgba"),
    "convolution": graph("convolution_opencl=0 -1 0 -1 5 -1 0 -1 0"),
    "deshake": graph("deshake_opencl"),
    "dilation": graph("dilation_opencl"),
    "erosion": graph("erosion_opencl"),
    "nlmeans": graph("nlmeans_opencl=s=9:p=3:r=5"),
    "overlay": graph("overlay_opencl=8:8", inputs=2),
    "pad": graph("pad_opencl=128:96:8:8"),
    "prewitt": graph("prewitt_opencl"),
    "roberts": graph("roberts_opencl"),
    "sobel": graph("sobel_opencl"),
    "transpose": graph("transpose_opencl"),
    "xfade": graph("xfade_opencl=transition=slideleft:duration=1", inputs=2),
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        device = ["-init_hw_device", "opencl=device:0.0", "-filter_hw_device", "device"]
        work = ["-filter_complex", FILTERS[name], "-f", "framecrc", "-"]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *device, *work], check=True)
