project('peek', 'c', default_options: ['werror=true'])

cc = meson.get_compiler('c')
config = configuration_data()
foreach name : ['memrchr', 'strnstr', 'sqrt']
  config.set('HAVE_' + name.to_upper(), cc.has_function(name))
endforeach
config.set('HAVE_SHADOW', cc.has_argument('-Wshadow'))
config.set('HAVE_NO_SUCH_FLAG', cc.has_argument('-fno-such-flag'))
config.set('HAVE_RELRO', cc.has_link_argument('-Wl,-z,relro'))
config.set('SIZEOF_LONG', cc.sizeof('long'))
configure_file(output: 'config.h', configuration: config)

executable('program', 'main.c', link_with: shared_library('peek', 'peek.c'))
