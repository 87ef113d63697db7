// The picture before tone mapping: linear, after exposure.
#if FULL_PRECISION
@group(1) @binding(2) var radiance_out: texture_storage_2d<rgba32float, write>;
#else
@group(1) @binding(2) var radiance_out: texture_storage_2d<rgba16float, write>;
#endif
