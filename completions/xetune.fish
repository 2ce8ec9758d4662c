complete -c xetune -a '(xetune complete (commandline -opc)[2..-1])'
